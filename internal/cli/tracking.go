package cli

type trackingCommands struct{}
