// Package protobuf reads a Protocol Buffers file (.proto) as a contract for the canonical JSON of one of its messages.
package protobuf

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/bufbuild/protocompile"
	"github.com/bufbuild/protocompile/reporter"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/bqschema/terraform-provider-bqschema/internal/format"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/contract"
	"github.com/bqschema/terraform-provider-bqschema/internal/format/fileschema"
)

// Format implements format.Format.
type Format struct{ Options contract.Options }

// Traits implements format.Format.
func (Format) Traits() format.Traits { return contract.NewTraits("protobuf") }

// NewRun implements format.Format.
func (f Format) NewRun(settings format.Settings) format.Run {
	return contract.NewRun(settings, f.Options, compileFile)
}

var firstStatement = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:(?:syntax|edition)\s*=\s*["'](?:proto|\d)|package [\w.]+;\s*\n|import (?:public )?"[^"\n]+\.proto"|` +
		`option \w+\s*=.*;|(?:message|enum) \w+\s*\{)`)
})

// Detect implements format.Format.
func (Format) Detect(name string, head []byte) format.Confidence {
	// A statement may be truncated if the comments end closer than this to the end of head.
	const maxStatementLength = 100
	code := skipComments(head)
	switch {
	case format.HasExtension(name, ".proto"):
		return format.BySignature
	case bytes.HasPrefix(code, []byte("{")):
		// This saves the regular expression for each of many small JSON files.
	case firstStatement().Match(code):
		return format.BySignature
	case len(code) < maxStatementLength && len(code) < len(head):
		return format.Incomplete
	}
	return format.NoMatch
}

func skipComments(text []byte) []byte {
	for {
		text = bytes.TrimLeft(text, " \t\r\n")
		switch {
		case bytes.HasPrefix(text, []byte("//")):
			_, text, _ = bytes.Cut(text, []byte("\n"))
		case bytes.HasPrefix(text, []byte("/*")):
			_, text, _ = bytes.Cut(text[len("/*"):], []byte("*/"))
		default:
			return text
		}
	}
}

func compileFile(ctx context.Context, file *contract.Source, rootType string, importer *contract.Importer) (fileschema.Type, error) {
	// The compiler may still resolve an import after it has returned an error.
	var mutex sync.Mutex
	var isFinished bool
	findFile := func(path string) (protocompile.SearchResult, error) {
		mutex.Lock()
		defer mutex.Unlock()
		if isFinished {
			return protocompile.SearchResult{}, context.Canceled
		}
		found, err := file, error(nil)
		if path != file.Name {
			found, err = importer.Import(ctx, file, path, nil)
		}
		if found == nil {
			return protocompile.SearchResult{}, cmp.Or(err, importer.NewNotFoundError(path))
		}
		return protocompile.SearchResult{Source: bytes.NewReader(found.Text)}, nil
	}
	compiler := protocompile.Compiler{
		Resolver:       protocompile.WithStandardImports(protocompile.ResolverFunc(findFile)),
		SourceInfoMode: protocompile.SourceInfoStandard,
	}
	compiled, err := compiler.Compile(ctx, file.Name)
	mutex.Lock()
	isFinished = true
	mutex.Unlock()
	if located, ok := errors.AsType[reporter.ErrorWithPos](err); ok && located.GetPosition().Filename == file.Name {
		err = fmt.Errorf("line %d: %w", located.GetPosition().Line, located.Unwrap())
	}
	if err != nil {
		return fileschema.Type{}, err
	}
	message, err := selectMessage(compiled[0], rootType)
	if err != nil {
		return fileschema.Type{}, err
	}
	return (&typeBuilder{inProgress: map[protoreflect.FullName]bool{}}).buildRecord(message)
}

// selectMessage returns the message that rootType names or, without it, the only top-level message that no other one uses.
func selectMessage(file protoreflect.FileDescriptor, rootType string) (protoreflect.MessageDescriptor, error) {
	messages := appendMessages(nil, file.Messages())
	isUsed := map[protoreflect.FullName]bool{}
	for _, message := range messages {
		for i := range message.Fields().Len() {
			// A message does not count as its own user, nor do the messages nested in it.
			used := message.Fields().Get(i).Message()
			if used != nil && !strings.HasPrefix(string(message.FullName()+"."), string(used.FullName()+".")) {
				isUsed[used.FullName()] = true
			}
		}
	}
	var matches []protoreflect.MessageDescriptor
	notFound := new(contract.RootTypeError)
	for _, message := range messages {
		if message.IsMapEntry() {
			continue
		}
		name := string(message.FullName())
		if name == rootType {
			return message, nil
		}
		notFound.Candidates = append(notFound.Candidates, name)
		isDefault := message.FullName().Parent() == file.Package() && !isUsed[message.FullName()]
		if rootType == "" && isDefault || contract.MatchesName(name, rootType) {
			matches = append(matches, message)
		}
	}
	if len(matches) != 1 {
		return nil, notFound
	}
	return matches[0], nil
}

func appendMessages(all []protoreflect.MessageDescriptor, messages protoreflect.MessageDescriptors) []protoreflect.MessageDescriptor {
	for i := range messages.Len() {
		all = appendMessages(append(all, messages.Get(i)), messages.Get(i).Messages())
	}
	return all
}
