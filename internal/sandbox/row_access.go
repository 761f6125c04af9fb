package sandbox

import (
	"context"
	"slices"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/data"
	"github.com/bqschema/terraform-provider-bqschema/internal/sandbox/zetasql"
)

// Principal is the IAM identity of every client of the sandbox.
const Principal = "user:client@example.com"

type rowAccessPolicy struct {
	Reference struct {
		tableRef
		ID string `json:"policyId"`
	} `json:"rowAccessPolicyReference"`
	Predicate string   `json:"filterPredicate"`
	Grantees  []string `json:"grantees,omitempty"` // input only
}

type rowAccessPolicyList struct {
	Policies  []rowAccessPolicy `json:"rowAccessPolicies,omitempty"`
	NextToken string            `json:"nextPageToken,omitzero"`
}

type rowSecurityStatistics struct {
	Applied bool `json:"rowLevelSecurityApplied"`
}

// AddRowAccessPolicy lets grantees, such as Principal, read the rows that satisfy predicate.
// A client that is a grantee of none of a table's policies reads no rows.
func (s *Server) AddRowAccessPolicy(project, dataset, name, policyID, predicate string, grantees ...string) error {
	policy := rowAccessPolicy{Predicate: predicate, Grantees: grantees}
	policy.Reference.tableRef, policy.Reference.ID = tableRef{project, dataset, name}, policyID
	return s.addRowAccessPolicy(context.Background(), policy)
}

func (s *Server) insertRowAccessPolicy(c *call) (*rowAccessPolicy, error) {
	policy, err := decodeRequest[rowAccessPolicy](c.body)
	if err != nil {
		return nil, err
	}
	if policy.Reference.tableRef != c.tableRef() {
		return nil, newInvalidError("The rowAccessPolicyReference must name table %s, as the URL does", c.tableRef())
	}
	err = s.addRowAccessPolicy(c.context(), *policy)
	policy.Grantees = nil
	return policy, err
}

func (s *store) addRowAccessPolicy(ctx context.Context, policy rowAccessPolicy) error {
	id := policy.Reference.ID
	if id == "" || !data.AllRunes(id, data.IsClassicRune) {
		return newInvalidError("Invalid row access policy ID \"%s\".", id)
	}
	_, err := s.changeTable(policy.Reference.tableRef, func(t *table) error {
		if err := t.checkIsBaseTable(); err != nil {
			return err
		}
		if t.findRowAccessPolicy(id) >= 0 {
			return newDuplicateError("Row access policy %s on table %s", id, t.Reference)
		}
		t.rowPolicies, t.hadRowPolicies, t.keepsVersion = append(slices.Clip(t.rowPolicies), policy), true, true
		_, err := filterRows(ctx, zetasql.Table{Columns: data.Members(t.fields())}, []string{policy.Predicate})
		return err
	})
	return err
}

func (s *Server) listRowAccessPolicies(c *call) (*rowAccessPolicyList, error) {
	t, err := s.findTable(c.tableRef())
	if err != nil {
		return nil, err
	}
	entries := map[string]rowAccessPolicy{}
	for _, policy := range t.rowPolicies {
		policy.Reference.tableRef, policy.Grantees = t.Reference, nil
		entries[policy.Reference.ID] = policy
	}
	page, token, err := listPage(c, entries)
	return &rowAccessPolicyList{page, token}, err
}

func (s *Server) deleteRowAccessPolicy(c *call) (*noContent, error) {
	_, err := s.changeTable(c.tableRef(), func(t *table) error {
		index := t.findRowAccessPolicy(c.PathValue("policy"))
		switch {
		case index < 0:
			return newNotFoundError("Row access policy %s on table %s", c.PathValue("policy"), t.Reference)
		case len(t.rowPolicies) == 1 && c.queryParameter("force") != "true":
			return newInvalidError("Deleting the last row access policy of table %s would make all rows readable. "+
				"Set force to delete it", t.Reference)
		}
		t.rowPolicies, t.keepsVersion = slices.Delete(slices.Clone(t.rowPolicies), index, index+1), true
		return nil
	})
	return nil, err
}

func (t *table) findRowAccessPolicy(id string) int {
	return slices.IndexFunc(t.rowPolicies, func(policy rowAccessPolicy) bool { return policy.Reference.ID == id })
}

// listGrantedPredicates returns the predicates of the policies that apply to Principal.
func (t *table) listGrantedPredicates() []string {
	var predicates []string
	for _, policy := range t.rowPolicies {
		if slices.Contains(policy.Grantees, Principal) || slices.Contains(policy.Grantees, "allAuthenticatedUsers") {
			predicates = append(predicates, strings.TrimSpace(policy.Predicate))
		}
	}
	return predicates
}

// checkRowAccess requires the TRUE filter on a table with row access policies.
func (t *table) checkRowAccess(settings Settings) error {
	if !settings.unrestricted && len(t.rowPolicies) > 0 && !hasName(t.listGrantedPredicates(), "TRUE") {
		return newAccessDeniedError("Table %s: User does not have full access to the table due to row access policies", t.Reference)
	}
	return nil
}

// checkFullAccess guards the operations that cannot filter or mask rows: tabledata.list and copies.
func (t *table) checkFullAccess(settings Settings) error {
	if settings.MaskedReader && slices.ContainsFunc(t.fields(), isProtected) {
		return newAccessDeniedError("Table %s: User does not have permission to access policy tag on a column", t.Reference)
	}
	return t.checkRowAccess(settings)
}

// filterRows returns the rows of contents, with their pseudocolumns, that satisfy any of the predicates.
func filterRows(ctx context.Context, contents zetasql.Table, predicates []string) ([]data.Row, error) {
	contents.Name, contents.Columns, contents.Pseudo = "filtered", slices.Concat(contents.Columns, contents.Pseudo), nil
	conditions := []string{"FALSE"}
	for _, predicate := range predicates {
		conditions = append(conditions, "("+predicate+"\n)")
	}
	sql := "SELECT * FROM filtered WHERE " + strings.Join(conditions, " OR ")
	result, err := zetasql.Evaluate(ctx, zetasql.Query{SQL: sql, Tables: []zetasql.Table{contents}})
	if err != nil {
		return nil, err
	}
	return result.Rows, nil
}
