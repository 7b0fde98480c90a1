package cli

type testingCommands struct {
	Init initCommand `cmd:"" help:"Start from an example, or draft a diagram from a data file."`
	Test testCommand `cmd:"" help:"Run the tests of diagrams."`
}
