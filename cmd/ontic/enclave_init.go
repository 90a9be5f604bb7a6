package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"github.com/onticdb/ontic/enclave"
	"github.com/onticdb/ontic/enclave/bundle"
	"github.com/onticdb/ontic/fleet"
)

// enclaveInitFlags are the flags of `ontic enclave init`.
type enclaveInitFlags struct {
	configFile                          string
	terms                               enclave.Terms
	members, actors, attributes, readAs []string
}

func newEnclaveInitCommand() *cobra.Command {
	var f enclaveInitFlags
	cmd := &cobra.Command{
		Use:   "init NAME --config FILE --dataset NAME --bundle-key FILE --delta-key FILE --member NAME=HTTP_ADDR,RAFT_ADDR...",
		Short: "Add an enclave to a fleet file, with certificates of its own",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := f.run(args[0]); err != nil {
				return withoutOperation(err)
			}
			return printf(cmd, "Added enclave %s to %s. The core reads its terms when it starts.\n", args[0], printable(f.configFile))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.configFile, "config", "", "the fleet `file`; created if there is none")
	flags.StringVar(&f.terms.Dataset, datasetFlag, "", "`name` of the dataset that the enclave works on")
	flags.StringArrayVar(&f.terms.BundleKeys, "bundle-key", nil, "`file` of a public key of the core; repeats")
	flags.StringArrayVar(&f.terms.DeltaKeys, "delta-key", nil, "`file` of a public key of the enclave; repeats")
	flags.StringArrayVar(&f.members, "member", nil, "`NAME=HTTP_ADDR,RAFT_ADDR` of a member; repeats")
	flags.StringArrayVar(&f.actors, "actor", nil, "`ID=ROLE[,ROLE]` of an actor that the enclave may speak for; repeats")
	flags.StringArrayVar(&f.attributes, "attr", nil, "`ID.KEY=VALUE`, an attribute of such an actor; a value that parses as JSON keeps its type; repeats")
	flags.StringArrayVar(&f.terms.Actions, "action", nil, "`name` of an action that the enclave may report; repeats")
	flags.StringArrayVar(&f.readAs, "read-as", nil, "`role` whose view of the data bundles carry; repeats")
	mustRequire(cmd, "config", datasetFlag, "bundle-key", "delta-key", "member")
	return cmd
}

func (f *enclaveInitFlags) run(name string) error {
	var existing config
	_, err := os.Stat(f.configFile)
	if !errors.Is(err, fs.ErrNotExist) {
		if existing, err = readConfig(f.configFile); err != nil {
			return err
		}
	}
	if err := f.completeTerms(); err != nil {
		return err
	}
	members := make([]fleet.Member, len(f.members))
	for i, text := range f.members {
		if members[i], err = fleet.ParseMember(text); err != nil {
			return err
		}
	}
	return fleet.AddEnclave(f.configFile, existing.Cluster, existing.Enclaves, name, f.terms, members)
}

func (f *enclaveInitFlags) completeTerms() error {
	if f.readAs != nil {
		f.terms.ReadAs = &enclave.Identity{Roles: f.readAs}
	}
	if err := f.grantActors(); err != nil {
		return err
	}
	for _, keys := range [][]string{f.terms.BundleKeys, f.terms.DeltaKeys} {
		_, err := bundle.ReadPublicKeys(keys)
		for i := 0; i < len(keys) && err == nil; i++ {
			keys[i], err = relativeTo(filepath.Dir(f.configFile), keys[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *enclaveInitFlags) grantActors() error {
	f.terms.Actors = map[string]enclave.Identity{}
	for _, text := range f.actors {
		id, roles, _ := strings.Cut(text, "=")
		if id == "" || roles == "" {
			return fmt.Errorf("an actor is ID=ROLE[,ROLE], such as ann=dispatcher, not %q", text)
		}
		if _, repeated := f.terms.Actors[id]; repeated {
			return fmt.Errorf("the actor %q is given more than once", id)
		}
		f.terms.Actors[id] = enclave.Identity{Roles: strings.Split(roles, ","), Attributes: map[string]any{}}
	}
	for _, text := range f.attributes {
		name, literal, assigned := strings.Cut(text, "=")
		dot := strings.LastIndexByte(name, '.')
		actor, granted := f.terms.Actors[name[:max(dot, 0)]]
		if !granted || !assigned {
			return fmt.Errorf("an attribute is ID.KEY=VALUE for an ID given with --actor, such as ann.region=KR, not %q", text)
		}
		if _, repeated := actor.Attributes[name[dot+1:]]; repeated {
			return fmt.Errorf("the attribute %q is given more than once", name)
		}
		var value any = literal
		if json.Valid([]byte(literal)) { // YAML keeps whole numbers exact
			if err := yaml.Unmarshal([]byte(literal), &value); err != nil {
				return fmt.Errorf("the attribute %q: %w", name, err)
			}
		}
		actor.Attributes[name[dot+1:]] = value
	}
	return nil
}

func relativeTo(folder, path string) (string, error) {
	folder, folderErr := filepath.Abs(folder)
	path, pathErr := filepath.Abs(path)
	relative, err := filepath.Rel(folder, path)
	return relative, errors.Join(folderErr, pathErr, err)
}
