package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (completionCommand) Help() string {
	return `Examples, for ~/.bashrc, ~/.zshrc and config.fish:

    source <(surmise completion bash)
    source <(surmise completion zsh)
    surmise completion fish | source`
}

// Each script asks "surmise __complete" about the words up to the cursor, and
// offers file names if it has no answer.
const (
	bashCompletion = `_surmise() {
  COMPREPLY=($(surmise __complete "${COMP_WORDS[@]:0:COMP_CWORD+1}"))
}
complete -o default -F _surmise surmise
`
	zshCompletion = `_surmise() {
  local -a found=(${(f)"$(surmise __complete "${(@)words[1,CURRENT]}")"})
  if (($#found)); then compadd -a found; else _files; fi
}
compdef _surmise surmise
`
	fishCompletion = `complete -c surmise -a '(surmise __complete (commandline -opc) (commandline -ct | string collect -a))'
`
)

func (cmd completionCommand) Run(c *console) error {
	_, err := io.WriteString(c.out, map[string]string{"bash": bashCompletion, "zsh": zshCompletion, "fish": fishCompletion}[cmd.Shell])
	return err
}

type completeCommand struct {
	// Words runs from the program's name to the word being typed.
	Words []string `arg:""`
}

func (cmd completeCommand) Run(c *console, parsed *kong.Context) error {
	typed := cmd.Words[len(cmd.Words)-1]
	for _, candidate := range candidates(parsed.Model.Node, cmd.Words[1:]) {
		if candidate != "" && strings.HasPrefix(candidate, typed) {
			fmt.Fprintln(c.out, candidate)
		}
	}
	return nil
}

func candidates(root *kong.Node, words []string) (found []string) {
	for _, command := range root.Children {
		switch {
		case command.Hidden:
		case len(words) <= 1:
			found = append(found, command.Name)
		case command.Name == words[0]:
			return argumentsOf(command, words[len(words)-2], words[len(words)-1])
		}
	}
	return found
}

func argumentsOf(command *kong.Node, previous, typed string) (found []string) {
	if i := slices.IndexFunc(command.Flags, func(f *kong.Flag) bool { return "--"+f.Name == previous && !f.IsBool() }); i >= 0 {
		return command.Flags[i].EnumSlice()
	}
	if !strings.HasPrefix(typed, "-") {
		if len(command.Positional) > 0 {
			return command.Positional[0].EnumSlice()
		}
		return nil
	}
	for _, flag := range command.Flags {
		if !flag.Hidden {
			found = append(found, "--"+flag.Name)
		}
	}
	return append(found, "--help")
}
