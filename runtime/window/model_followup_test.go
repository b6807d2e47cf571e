package window_test

import (
	"slices"

	"github.com/opsgen/opsgen/runtime/window"
)

// The model's follow-ups. They call the real FollowUps where package filter does.

type followUpState uint8

const (
	noFollowUp followUpState = iota
	followUpDelayed
	followUpQueued
)

func followUpSteps(u *setup) []step {
	// No echo is dropped if a predicate hides it, or if its write was not locked.
	isLocked := func(w write) bool { return w.lock != unlocked }
	if u.onePass || !slices.ContainsFunc(u.watches, watch.seesStatus) || u.role == own && !slices.ContainsFunc(u.writes, isLocked) {
		return nil
	}
	return []step{{name: "the follow-up's delay ends", do: func(s *state) bool {
		delayed := s.followUp == followUpDelayed
		s.startFollowUp()
		return delayed
	}}}
}

func (s *state) startFollowUp() {
	s.followUp = followUpQueued
	s.enqueue()
}

func (s *state) planFollowUp() {
	switch delay, due := s.followUps.Next(s.eager); {
	case !due || s.flaw.noFollowUp:
	case delay == 0:
		s.startFollowUp()
	default:
		s.followUp = followUpDelayed
	}
}

func (s *state) dropEcho(echoOf *window.Write) {
	if s.onePass || s.flaw.noLateFollowUp && s.pass.phase == idle {
		return
	}
	s.followUps.Dropped(echoOf)
	s.planFollowUp()
}

func (s *state) beginFollowUps() {
	if s.onePass {
		return
	}
	s.pass.followUp, s.pass.asked = s.followUp == followUpQueued && !s.asked, s.asked
	s.followUp = noFollowUp
	s.followUps.Begin()
	if s.pass.followUp {
		s.expected++
	}
}

func (s *state) endFollowUps(retried bool) {
	if s.onePass {
		return
	}
	p := &s.pass
	ended := window.Outcome{FollowUp: p.followUp, Foreign: p.asked, Retried: retried || s.flaw.noSecondFollowUp && p.followUp}
	for section := range p.work.All() {
		ended.Work = append(ended.Work, window.Work{Path: section.String()})
	}
	s.followUps = s.followUps.Clone()
	if s.followUps.End(ended) != window.Settled && !s.asked {
		s.eager = true
	}
	s.planFollowUp()
}
