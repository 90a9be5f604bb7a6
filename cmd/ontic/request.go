package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/onticdb/ontic/actions"
	"github.com/onticdb/ontic/client"
	"github.com/onticdb/ontic/internal/fault"
	"github.com/onticdb/ontic/internal/strictjson"
	"github.com/onticdb/ontic/wire"
)

// notDone are the states in which an action has not happened and never will.
var notDone = []actions.State{actions.Denied, actions.Rejected, actions.Expired, actions.Failed, actions.Compensated}

func newRequestCommand() *cobra.Command {
	return group("request", "Propose actions, and follow and settle their requests",
		newProposeCommand(), newRequestListCommand("List the action requests, newest first", ""), newRequestShowCommand(), newSettleCommand())
}

func newApprovalCommand() *cobra.Command {
	return group("approval", "Decide the requests that wait for approval",
		newRequestListCommand("List the requests that wait for approval", actions.NeedsApproval), newRequestShowCommand(),
		newReviewCommand("approve", "Approve a request, or agree with a shadow one", (*client.Dataset).Approve, notDone...),
		newReviewCommand("reject", "Reject a request, or disagree with a shadow one", (*client.Dataset).Reject))
}

// onRequest makes a command print the request that it ends with. It is a refusal if that is in one
// of the given states.
func onRequest(cmd *cobra.Command, run func(*client.Dataset, []string) (*actions.Request, error), refusals ...actions.State) *cobra.Command {
	var out output
	out.register(cmd)
	return onDataset(cmd, func(d *client.Dataset, args []string) error {
		request, err := await(cmd, "Waiting", func() (*actions.Request, error) { return run(d, args) })
		if err != nil {
			return err
		}
		return out.print(cmd, request, slices.Contains(refusals, request.State), func(w io.Writer) error { return printRequest(w, request) })
	})
}

func newProposeCommand() *cobra.Command {
	var proposal actions.Proposal
	cmd := &cobra.Command{
		Use: "propose ACTION OBJECT_ID --key KEY [--params JSON]", Short: "Ask for an action on an object", Args: cobra.ExactArgs(2),
	}
	params := cmd.Flags().String("params", "{}", "the action's parameters, as a `JSON` object")
	cmd.Flags().StringVar(&proposal.IdempotencyKey, "key", "", "idempotency `key`: the same one never acts twice")
	cmd.Flags().StringVar(&proposal.Mention, "mention", "", "the `words` from which the object was resolved; a doubtful match may need approval")
	cmd.Flags().StringVar(&proposal.ReadAt, "read-at", "", "the `commit` at which you read the facts; refuses the proposal if they have changed")
	cmd.Flags().BoolVar(&proposal.DryRun, "dry-run", false, "only print the decision and the changes")
	mustRequire(cmd, "key")
	return onRequest(cmd, func(d *client.Dataset, args []string) (*actions.Request, error) {
		if err := strictjson.Decode([]byte(*params), &proposal.Params); err != nil {
			return nil, fmt.Errorf("--params must be a JSON object: %w", err)
		}
		proposal.Action, proposal.ObjectID = args[0], args[1]
		return d.Propose(cmd.Context(), proposal)
	}, notDone...)
}

func lacksReadAt(err error) bool {
	var missing wire.MissingArgument
	refusal, ok := errors.AsType[*fault.Error](err)
	return ok && json.Unmarshal(refusal.Details, &missing) == nil && missing.Name == wire.ReadAt
}

func newRequestShowCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "show ID", Short: "Show a request with its decision, evidence and changes", Args: cobra.ExactArgs(1)}
	return onRequest(cmd, func(d *client.Dataset, args []string) (*actions.Request, error) {
		return d.Request(cmd.Context(), args[0])
	})
}

type reviewFunc func(d *client.Dataset, ctx context.Context, id, comment string) (*actions.Request, error)

func newReviewCommand(name, short string, decide reviewFunc, refusals ...actions.State) *cobra.Command {
	cmd := &cobra.Command{Use: name + " ID", Short: short, Args: cobra.ExactArgs(1)}
	comment := cmd.Flags().String("comment", "", "`text` for the request and the audit log")
	return onRequest(cmd, func(d *client.Dataset, args []string) (*actions.Request, error) {
		return decide(d, cmd.Context(), args[0], *comment)
	}, refusals...)
}

func newSettleCommand() *cobra.Command {
	var settlement actions.Settlement
	cmd := &cobra.Command{
		Use: "settle ID (succeeded | failed | compensated)", Short: "Record what became of a request whose outcome is unknown", Args: cobra.ExactArgs(2),
	}
	result := cmd.Flags().String("result", "", "what the service answered, as a `JSON` object")
	cmd.Flags().StringVar(&settlement.Comment, "comment", "", "`text` that says how you found out")
	return onRequest(cmd, func(d *client.Dataset, args []string) (*actions.Request, error) {
		if *result != "" {
			if err := strictjson.Decode([]byte(*result), &settlement.Result); err != nil {
				return nil, fmt.Errorf("--result must be a JSON object: %w", err)
			}
		}
		settlement.State = actions.State(args[1])
		return d.Settle(cmd.Context(), args[0], settlement)
	})
}

func newRequestListCommand(short string, state actions.State) *cobra.Command {
	filter := actions.RequestFilter{State: state}
	cmd := &cobra.Command{Use: "list", Short: short, Args: cobra.NoArgs}
	if state == "" {
		cmd.Flags().StringVar((*string)(&filter.State), "state", "", "only requests in this `state`")
	}
	registerSubject(cmd, &filter.Actor, &filter.Action, &filter.Object)
	registerCursor(cmd, &filter.Cursor)
	cmd.Flags().IntVar(&filter.Limit, "limit", 0, "the most to print (default 100)")
	request := func(d *client.Dataset, _ []string) (actions.RequestPage, error) {
		return d.Requests(cmd.Context(), filter)
	}
	list := printing(cmd, request, func(w io.Writer, page actions.RequestPage) error {
		if page.NextCursor != "" {
			defer fmt.Fprintln(cmd.ErrOrStderr(), "For more, add --cursor", printable(page.NextCursor))
		}
		return printRequests(w, page.Requests)
	})
	return onDataset(cmd, followable(cmd, "cursor", list, func(d *client.Dataset) error { return followRequests(cmd, d, filter) }))
}

func printRequests(w io.Writer, requests []*actions.Request) error {
	header := "ID STATE ACTION OBJECT ACTOR CREATED"
	if slices.ContainsFunc(requests, func(r *actions.Request) bool { return standingOf(r) != "" }) {
		header += " STANDING"
	}
	columns := len(strings.Fields(header))
	return printTable(w, header, requests, func(r *actions.Request) []string {
		return []string{r.ID, string(r.State), r.Action, r.Object.ID, r.Actor, formatTime(r.Created), standingOf(r)}[:columns]
	})
}

func registerSubject(cmd *cobra.Command, actor, action, object *string) {
	cmd.Flags().StringVar(actor, "actor", "", "only the actor with this `ID`")
	cmd.Flags().StringVar(action, "action", "", "only the action with this `name`")
	cmd.Flags().StringVar(object, "object", "", "only the object with this `ID`")
}
