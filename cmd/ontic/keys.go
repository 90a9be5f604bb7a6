package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/onticdb/ontic/enclave/bundle"
)

const passwordVariable = "ONTIC_KEY_PASSWORD"

func newKeygenCommand() *cobra.Command {
	var prefix string
	var noPassword bool
	cmd := &cobra.Command{
		Use:   "keygen --out PREFIX",
		Short: "Write a signing key, PREFIX.key, and its public key, PREFIX.pub",
		Long: "Write a key pair in minisign's formats. Existing files are never overwritten.\n" +
			"The password comes from " + passwordVariable + ", the terminal, or a line of standard input.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			var password string
			if !noPassword {
				if password, err = askPassword(cmd, true); err != nil {
					return fmt.Errorf("%w, or give --no-password", err)
				}
			}
			key, err := bundle.GenerateKey(prefix, password)
			if err != nil {
				return withoutOperation(err)
			}
			return printf(cmd, "Wrote key %s to %s.key and %[2]s.pub\n", bundle.KeyID(key.ID()), printable(prefix))
		},
	}
	cmd.Flags().StringVar(&prefix, "out", "", "`prefix` of the two files")
	cmd.Flags().BoolVar(&noPassword, "no-password", false, "leave the signing key unencrypted")
	mustRequire(cmd, "out")
	return cmd
}

// signingFlags holds the flags of a command that writes a signed archive.
type signingFlags struct{ keyFile, out string }

func (s *signingFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.keyFile, "key", "", "`file` of the signing key; its password comes from "+passwordVariable+" or the terminal")
	cmd.Flags().StringVar(&s.out, "out", "", "`file` to write; the signature goes to FILE"+bundle.SignatureSuffix)
	mustRequire(cmd, "key", "out")
}

func (s *signingFlags) write(cmd *cobra.Command, m *bundle.Manifest, fill func(*bundle.Writer) error) error {
	key, err := bundle.ReadPrivateKey(s.keyFile, func() (string, error) { return askPassword(cmd, false) })
	if err != nil {
		return withoutOperation(err)
	}
	if sameFile(s.keyFile, s.out) {
		return errors.New("--out names the signing key")
	}
	p := startProgress(cmd.ErrOrStderr(), "Writing", 0)
	defer p.stop()
	return withoutOperation(bundle.Create(s.out, key, m, fill))
}

func askPassword(cmd *cobra.Command, confirm bool) (password string, err error) {
	file, _ := cmd.InOrStdin().(*os.File)
	switch password = os.Getenv(passwordVariable); {
	case password != "":
	case file != nil && isTerminal(file):
		password, err = promptPassword(cmd.ErrOrStderr(), file, confirm)
	default:
		lines := bufio.NewScanner(cmd.InOrStdin())
		lines.Scan()
		password, err = strings.TrimPrefix(lines.Text(), "\ufeff"), lines.Err()
	}
	if err == nil && password == "" {
		err = errors.New("the key needs a password: type one, set " + passwordVariable)
	}
	return password, err
}

func promptPassword(prompts io.Writer, terminal *os.File, confirm bool) (string, error) {
	ask := func(prompt string) (string, error) {
		fmt.Fprint(prompts, prompt)
		defer fmt.Fprintln(prompts)
		typed, err := term.ReadPassword(int(terminal.Fd()))
		return string(typed), err
	}
	password, err := ask("Password: ")
	if err != nil || !confirm {
		return password, err
	}
	again, err := ask("The same again: ")
	if err == nil && again != password {
		err = errors.New("the passwords differ: try again")
	}
	return password, err
}
