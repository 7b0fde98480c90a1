package cli

type diagramCommands struct{}
