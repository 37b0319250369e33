package cli

func bucketGroup() group {
	return group{}
}
