package cli

func bootstrapGroup() group {
	return group{}
}
