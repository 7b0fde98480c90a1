package cli

type testingCommands struct{}
