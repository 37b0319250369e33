package cli

func manifestsGroup() group {
	return group{}
}
