package cli

func operatorGroup() group {
	return group{}
}
