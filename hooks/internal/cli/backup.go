package cli

func backupGroup() group {
	return group{}
}
