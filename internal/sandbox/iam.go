package sandbox

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

const emptyPolicyETag = "ACAB"

type iamPolicy struct {
	Version  int          `json:"version,omitzero"`
	ETag     string       `json:"etag"`
	Bindings []iamBinding `json:"bindings,omitempty"`
}

type iamBinding struct {
	Role      string         `json:"role"`
	Members   []string       `json:"members"`
	Condition jsontext.Value `json:"condition,omitempty"`
}

// registerIAMRoutes serves POST .../tables/NAME:METHOD, which a ServeMux pattern cannot express.
func (s *Server) registerIAMRoutes(tablePattern string) {
	handlers := map[string]http.HandlerFunc{
		"getIamPolicy": newHandler(s, "tables.getIamPolicy", s.getIAMPolicy),
		"setIamPolicy": newHandler(s, "tables.setIamPolicy", s.setIAMPolicy),
	}
	s.mux.HandleFunc("POST "+tablePattern, func(w http.ResponseWriter, r *http.Request) {
		name, method, _ := strings.Cut(r.PathValue("table"), ":")
		r.SetPathValue("table", name)
		handle, found := handlers[method]
		if !found {
			handle = newHandler(s, "unknown", rejectUnknownMethod)
		}
		handle(w, r)
	})
}

func (s *Server) getIAMPolicy(c *call) (*iamPolicy, error) {
	t, err := s.findTable(c.tableRef())
	if err != nil {
		return nil, err
	}
	policy := t.iamPolicy
	policy.ETag = cmp.Or(policy.ETag, emptyPolicyETag)
	return &policy, nil
}

func (s *Server) setIAMPolicy(c *call) (*iamPolicy, error) {
	request, err := decodeRequest[struct {
		Policy iamPolicy `json:"policy"`
	}](c.body)
	if err != nil {
		return nil, err
	}
	policy := request.Policy
	_, err = s.changeTable(c.tableRef(), func(t *table) error {
		if policy.ETag != "" && policy.ETag != cmp.Or(t.iamPolicy.ETag, emptyPolicyETag) {
			return newAPIError(http.StatusConflict, "aborted", "There were concurrent policy changes. Retry the whole read-modify-write.")
		}
		policy.Version, policy.ETag = max(policy.Version, 1), newETag()
		t.iamPolicy, t.keepsVersion = policy, true
		return nil
	})
	return &policy, err
}
