package jsonschema

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/format/contract"
)

// resolver follows references without the network.
type resolver struct {
	importer  *contract.Importer
	documents map[*contract.Source]*document
	// targets has the results of resolveReference, by the schema that has the $ref.
	targets map[*node]*node
}

func (r *resolver) loadDocument(source *contract.Source) (parsed *document, err error) {
	if r.documents[source] == nil {
		r.documents[source], err = parseDocument(source)
	}
	return r.documents[source], err
}

// resolveReference returns the schema that the $ref of from refers to.
func (r *resolver) resolveReference(ctx context.Context, from *node, reference string) (*node, error) {
	if target := r.targets[from]; target != nil {
		return target, nil
	}
	location, fragment, _ := strings.Cut(reference, "#")
	if unescaped, err := url.PathUnescape(fragment); err == nil {
		fragment = unescaped
	}
	resource := from.scope.resource
	if location != "" {
		var err error
		resource, err = r.findResource(ctx, from.scope, location)
		if err != nil {
			return nil, err
		}
	}
	// Schemas that give each definition an $id often still write pointers from the root of the file.
	s := resource.scope
	target := cmp.Or(resource.findPointer(fragment), s.identified[s.uri.String()+"#"+fragment], s.root.findPointer(fragment))
	if target == nil {
		return nil, fmt.Errorf("the $ref %q points to nothing in %s", reference, s.source.Name)
	}
	r.targets[from] = target
	return target, nil
}

// findResource looks for location among the identifiers of the same file, then as a path, then among the identifiers of other files.
func (r *resolver) findResource(ctx context.Context, from *scope, location string) (*node, error) {
	reference, err := url.Parse(location)
	if err != nil {
		return nil, fmt.Errorf("the $ref %q is not a valid URI", location)
	}
	uri := from.uri.ResolveReference(reference)
	if resource := from.identified[uri.String()]; resource != nil {
		return resource, nil
	}
	hasURI := func(source *contract.Source) bool {
		parsed, err := r.loadDocument(source)
		return err == nil && parsed.identified[uri.String()] != nil
	}
	var source *contract.Source
	if !reference.IsAbs() && reference.Host == "" {
		source, err = r.importer.Import(ctx, from.source, reference.Path, nil)
	}
	// A local copy of a URL is at some suffix of its path. Its $id proves that it is the right file.
	for path := uri.Host + uri.Path; source == nil && err == nil && path != ""; _, path, _ = strings.Cut(path, "/") {
		for _, extension := range []string{"", ".json", ".schema.json", ".yaml"} {
			if source == nil && err == nil {
				source, err = r.importer.Import(ctx, from.source, path+extension, hasURI)
			}
		}
	}
	if err != nil {
		return nil, err
	}
	if source == nil {
		source = r.importer.ImportMatching(hasURI)
	}
	if source == nil {
		return nil, r.importer.NewNotFoundError(location)
	}
	parsed, err := r.loadDocument(source)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source.Name, err)
	}
	return cmp.Or(parsed.identified[uri.String()], parsed.root), nil
}
