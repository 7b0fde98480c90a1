package cli

type trackingCommands struct {
	Simulate simulateCommand `cmd:"" help:"Make simulated readings, with the truth behind them."`
	Score    scoreCommand    `cmd:"" help:"Score cleaned places against the truth, beside the usual filters."`
}
