package atlas

import (
	"context"
	"fmt"
	"strings"

	"github.com/watcherd/watcherd/model"
)

// Probe says whether the project can be read, and how to grant that.
func (s *Source) Probe(ctx context.Context) []model.Check {
	check := model.Check{Subject: s.Scope(), What: "private endpoints"}
	listing, err := newClient(s.options).list(ctx)
	if err != nil {
		return []model.Check{check.Failed(model.Clip(err.Error(), 500), s.adviceFor(err.Error()))}
	}
	return []model.Check{check.Passed(fmt.Sprintf("may read them; in sight: %d", len(listing)))}
}

// adviceFor goes by Atlas's error code first, since it answers 401 both to a wrong key and to a missing role.
func (s *Source) adviceFor(failure string) string {
	says := func(text string) bool { return strings.Contains(failure, text) }
	lacksRole := says("USER_UNAUTHORIZED") || says("USER_CANNOT_ACCESS") || says("NOT_IN_GROUP") || says("HTTP 403")
	switch {
	case says("ACCESS_LIST"):
		return "Add this machine's public address to the API access list of the service account or API key."
	case lacksRole && s.options.ClientID != "":
		return "In Atlas, add service account " + s.options.ClientID + " to the project with the Project Read Only role."
	case lacksRole:
		return model.Command("atlas", "projects", "apiKeys", "assign", "API_KEY_ID", "--projectId", s.options.Project, "--role", "GROUP_READ_ONLY")
	case says("HTTP 401"), says("sign in with the service account: HTTP"):
		return "Check the client id and secret, or the public and private key, and that they have not expired."
	case says("HTTP 404"):
		return "Check the project's id, which `atlas projects list` shows."
	}
	return "Check the network path to Atlas."
}
