// Package agent runs a language model against one actor's tools, under hard ceilings and behind
// deterministic guards. The model proposes; the loop and the server decide.
//
// [Agent.Run] repeats one step until the model responds or one of the [Ceilings] is reached. It shows
// the model the most promising tools (ranking.go), asks for its next message (loop.go) and carries out
// the calls in it (step.go). A write must first pass the guards (guard.go), and is then followed to its
// outcome and read back (follow.go). An answer may cite only objects that the store has returned
// (evidence.go).
//
// A run that needs a person pauses with a [Checkpoint], which holds all of its state, and
// [Agent.Resume] continues it.
package agent
