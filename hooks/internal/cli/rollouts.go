package cli

func rolloutsGroup() group {
	return group{}
}
