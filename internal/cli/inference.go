package cli

type inferenceCommands struct{}
