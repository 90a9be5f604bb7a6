package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/dataset"
)

func newTokenCommand() *cobra.Command {
	return group("token", "Create, list and revoke tokens", newTokenCreateCommand(), newTokenListCommand(), newTokenRevokeCommand())
}

func newTokenCreateCommand() *cobra.Command {
	var grant dataset.Grant
	cmd := &cobra.Command{
		Use:   "create --actor ID [--role R]... [--attr KEY=VALUE]...",
		Short: "Print a new token",
		Long: "Print a new token, which cannot be shown again. Any token reads the datasets that it covers.\n" +
			"The role writer also writes data; admin also manages datasets, ontologies and tokens.",
		Example: "  ontic token create --actor etl --role writer --dataset campus\n" +
			"  ontic token create --actor partner --dataset catalogue --read-only --expires-in 720h",
		Args: cobra.NoArgs,
	}
	flags := cmd.Flags()
	flags.StringVar(&grant.Actor, "actor", "", "`ID` of the holder, recorded in the history")
	flags.StringArrayVar(&grant.Roles, "role", nil, "`role` of the holder; repeats")
	attributes := flags.StringArray("attr", nil, "`KEY=VALUE` attribute; a value that parses as JSON keeps its type; repeats")
	flags.StringArrayVar(&grant.Datasets, datasetFlag, nil, "limit the token to the dataset with this `name`; repeats (default: all)")
	flags.BoolVar(&grant.ReadOnly, "read-only", false, "never change anything, whatever the roles")
	lifetime := flags.Duration("expires-in", 0, "lifetime, such as 720h (default: until revoked)")
	mustRequire(cmd, "actor")
	return onServer(cmd, func(c *client.Client, _ []string) (err error) {
		if grant.Attributes, err = parseAttributes(*attributes); err != nil {
			return err
		}
		if flags.Changed("expires-in") {
			if *lifetime <= 0 {
				return errors.New("--expires-in must be positive")
			}
			grant.Expires = time.Now().Add(*lifetime).UTC()
		}
		token, err := c.CreateToken(cmd.Context(), grant)
		if err == nil {
			_, err = fmt.Fprintln(cmd.OutOrStdout(), token.Secret)
		}
		return err
	})
}

func parseAttributes(pairs []string) (map[string]json.RawMessage, error) {
	attributes := map[string]json.RawMessage{}
	for _, pair := range pairs {
		key, value, ok := strings.Cut(pair, "=")
		if !ok || key == "" || attributes[key] != nil {
			return nil, fmt.Errorf("--attr takes KEY=VALUE, once for each key, not %q", pair)
		}
		if attributes[key] = json.RawMessage(value); !json.Valid(attributes[key]) {
			attributes[key], _ = json.Marshal(value) // a string always encodes
		}
	}
	return attributes, nil
}

func newTokenListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the tokens, without their secrets", Args: cobra.NoArgs}
	return onServer(cmd, listing(cmd, (*client.Client).Tokens, "ID ACTOR ROLES DATASETS READ-ONLY EXPIRES", func(t *dataset.Token) []string {
		datasets := cmp.Or(strings.Join(t.Datasets, ","), "*")
		return []string{t.ID, t.Actor, strings.Join(t.Roles, ","), datasets, strconv.FormatBool(t.ReadOnly), formatTime(t.Expires)}
	}))
}

func newTokenRevokeCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "revoke ID", Short: "End a token, named by the ID that list shows", Args: cobra.ExactArgs(1)}
	return onServer(cmd, func(c *client.Client, args []string) error { return c.RevokeToken(cmd.Context(), args[0]) })
}
