package commerce

import "testing"

func TestPackageCompilesWithoutWarnings(t *testing.T) {
	p, err := Package()
	if err != nil {
		t.Fatal(err)
	}
	model, err := p.Compile()
	if err != nil {
		t.Fatal(err)
	}
	if len(model.Shapes) == 0 || len(model.Warnings) > 0 {
		t.Errorf("%d shapes, warnings %q", len(model.Shapes), model.Warnings)
	}
}
