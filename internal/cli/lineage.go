package cli

type lineageCommands struct{}
