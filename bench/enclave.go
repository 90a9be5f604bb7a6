package main

import "fmt"

const enclaveName = "north"

// initEnclave adds an enclave of one member to the core's settings. It works on the buyer's region.
func (s *serverBenchmark) initEnclave(settings string) (err error) {
	if s.site, err = s.newServer("site", "--config", settings, "--node", "site"); err != nil {
		return err
	}
	for _, side := range []string{"core", "site"} {
		if err := s.command(nil, nil, "bundle", "keygen", "--no-password", "--out", s.path(side)); err != nil {
			return err
		}
	}
	return s.command(nil, nil, "enclave", "init", enclaveName, "--config", settings, "--dataset", datasetName, "--member", s.site.entry,
		"--bundle-key", s.path("core.pub"), "--delta-key", s.path("site.pub"), "--read-as", "site",
		"--actor", "buyer=buyer", "--attr", "buyer.region="+regionOf(0), "--action", "restock")
}

// timeEnclave sends a bundle out, works apart, brings a delta back, and sends the fates out.
func (s *serverBenchmark) timeEnclave() error {
	if s.size > maxInMemoryTriples {
		return nil
	}
	defer s.site.kill()
	var buyer caller
	bundle, delta, backlog := s.path("site.bundle"), s.path("site.delta"), s.backlog()
	create := func() error {
		return s.server.cli("for enclave "+enclaveName, "bundle", "create", s.path("catalog"), "--key", s.path("core.key"), "--out", bundle,
			"--enclave", enclaveName, "--dataset", datasetName)
	}
	enclave := func(at *server, text string, args ...string) func() error {
		return func() error { return at.cli(text, append([]string{"enclave", "--dataset", datasetName}, args...)...) }
	}
	install := func(accepted int) func() error {
		return enclave(s.site, fmt.Sprintf(" %d accepted by the core, 0 dropped, 0 kept", accepted), "install", bundle)
	}
	annotate := func(repetition int) error {
		return buyer.expect("checked", fmt.Sprintf("/objects/Part/part-%d/annotations", s.somePart(repetition)), jsonType, `{"add_tags":["checked"]}`)
	}
	count := func() int { return backlog }
	return s.scenario(
		untimed(s.site.start),
		s.timed("enclave/create a bundle of a quarter", create),
		s.repeated(s.commandJob("enclave/verify it", "Good signature", "bundle", "verify", bundle, "--pub", s.path("core.pub"))),
		s.timed("enclave/install it", install(0)),
		untimed(func() (err error) {
			s.record("enclave/peak memory of that", s.site.peakMemory())
			buyer, err = s.site.actor("buyer")
			return err
		}),
		s.counted("enclave/local actions, 16 clients", count, func() error { return concurrently(backlog, s.actionJob("", buyer, restock()).work) }),
		s.counted("enclave/annotations, 16 clients", count, func() error { return concurrently(backlog, annotate) }),
		s.timed("enclave/export a delta of those", enclave(s.site, "delta from", "export", "--key", s.path("site.key"), "--out", delta)),
		s.timed("enclave/import it", enclave(s.server, fmt.Sprintf(" %d actions newly judged, %[1]d annotations merged", backlog), "import", delta)),
		s.timed("enclave/import it again", enclave(s.server, " 0 actions newly judged, 0 annotations merged", "import", delta)),
		s.timed("enclave/create the next bundle", create),
		s.timed("enclave/install that", install(backlog)))
}
