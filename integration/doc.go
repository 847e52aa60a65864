// Package integration tests the built topicsync binary against real servers,
// as its users see it. docs/development/testing.md says what the tests need.
package integration
