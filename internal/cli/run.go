package cli

type runningCommands struct{}
