//go:build unix

package testkit

import "syscall"

// Pause makes the server hang, with its connections open.
func (s *Server) Pause() { Must(s.t, s.process.Process.Signal(syscall.SIGSTOP)) }

// Resume ends a pause.
func (s *Server) Resume() { Must(s.t, s.process.Process.Signal(syscall.SIGCONT)) }
