package main

import "github.com/spf13/cobra"

// gateCommands holds the constructor of each subcommand of gate.
var gateCommands []func() *cobra.Command

func init() { commands = append(commands, newGateCommand) }

func newGateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "gate [packages]",
		Short:   "Fail if the working tree's benchmarks are worse than the base's",
		Example: `  loopbench gate ./...`,
	}
	for _, newCommand := range gateCommands {
		cmd.AddCommand(newCommand())
	}
	return cmd
}
