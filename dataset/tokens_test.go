package dataset

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

// The table of tokens is kept up by changes, and read whole only at a start.
func TestTokensFollowAModel(t *testing.T) {
	t.Parallel()
	const secrets = 6
	ctx, dir, random := t.Context(), t.TempDir(), rand.New(rand.NewPCG(1, 2))
	c, model := open(t, dir, Config{}), map[string]string{} // by ID
	for step := range 120 {
		id, secret := fmt.Sprint("id-", random.IntN(4)), fmt.Sprint("secret-", random.IntN(secrets))
		switch {
		case step%50 == 49:
			must(t, c.Close())
			c = open(t, dir, Config{})
		case random.IntN(3) == 0:
			if c.Tokens.Revoke(ctx, id) == nil {
				delete(model, id)
			}
		default:
			if _, err := c.Tokens.Put(ctx, id, secret, Grant{Actor: "a"}); err == nil {
				model[id] = secret
			}
		}
		accepted := 0
		for i := range secrets {
			if token, err := c.Tokens.Authenticate(fmt.Sprint("secret-", i)); err == nil {
				accepted++
				if model[token.ID] != fmt.Sprint("secret-", i) {
					t.Fatalf("step %d: secret %d is accepted as %s, in %v", step, i, token.ID, model)
				}
			}
		}
		if accepted != len(model) || len(c.Tokens.List()) != len(model) {
			t.Fatalf("step %d: %d are accepted and %d listed, of %v", step, accepted, len(c.Tokens.List()), model)
		}
	}
}

func TestCreatingATokenDecodesNoOther(t *testing.T) {
	t.Parallel()
	c := open(t, t.TempDir(), Config{})
	secret, _, err := c.Tokens.Create(t.Context(), Grant{Actor: "first"})
	must(t, err)
	before, err := c.Tokens.Authenticate(secret)
	must(t, err)
	_, _, err = c.Tokens.Create(t.Context(), Grant{Actor: "second"})
	must(t, err)
	if after, _ := c.Tokens.Authenticate(secret); after != before {
		t.Error("the first token was decoded again")
	}
}
