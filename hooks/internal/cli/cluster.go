package cli

func clusterGroup() group {
	return group{}
}
