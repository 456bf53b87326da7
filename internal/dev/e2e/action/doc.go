// Package action tests the real action.yml under act, with a real container and host, and the npm package.
//
// The tests need the build tag e2e, and act, curl, git, go, npm and unzip on PATH. The release, the API and
// the nested actions are stand-ins on this machine, so nothing here reaches GitHub.
package action
