package load

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bqschema/terraform-provider-bqschema/internal/source"
)

var compressionExtensions = []string{".gz", ".gzip", ".zst", ".zstd"}

// inputFile is a file of the request, with what identifies it.
type inputFile struct {
	source.File
	// contentMD5 and contentSize describe the decompressed bytes. contentSize is -1 if it is unknown.
	contentMD5  string
	contentSize int64
	partitions  string
	digest      fileDigest
	// nameDigests cover the forms of Name under which the file may have been loaded.
	nameDigests []string
	// prefixDigests are the contents of other files, loaded or present, with which this one starts.
	prefixDigests []string
	// prefixSize is the size of the longest of those.
	prefixSize int64
	isInState  bool
}

func listSources(files []*inputFile) []source.File {
	sources := make([]source.File, len(files))
	for i, file := range files {
		sources[i] = file.File
	}
	return sources
}

// identifyFiles sets r.files. It decompresses the files that the State does not know.
func (r *run) identifyFiles(ctx context.Context) error {
	r.files = make([]*inputFile, len(r.Files))
	workingDirectory, _ := os.Getwd() // Without it, a name has no relative form.
	return forEachFile(ctx, r.Files, func(ctx context.Context, i int) (err error) {
		file := &inputFile{File: r.Files[i], partitions: r.formatPartitions(r.Files[i])}
		r.files[i], file.isInState = file, r.State.Files[file.Name] == file.MD5
		file.contentMD5 = r.State.getContentMD5(file.MD5)
		size, hasSize := r.State.ContentSizes[file.contentMD5]
		switch {
		case !file.isInState:
			file.contentMD5, file.contentSize, err = hashContent(ctx, file.File)
		case hasSize:
			file.contentSize = size
		case file.contentMD5 == file.MD5:
			file.contentSize = file.Size
		default:
			file.contentSize = -1
		}
		file.digest = fileDigest{r.digestName(file.Name), r.digestContent(file.contentMD5, file.partitions)}
		normalized := normalizeName(file.Name)
		file.nameDigests = []string{file.digest.name, r.digestName(normalized)}
		if relative, err := filepath.Rel(workingDirectory, normalized); err == nil {
			file.nameDigests = append(file.nameDigests, r.digestName(relative))
		}
		return err
	})
}

// normalizeName returns the absolute form of name without a compression extension.
func normalizeName(name string) string {
	if extension := filepath.Ext(name); slices.Contains(compressionExtensions, strings.ToLower(extension)) {
		name = strings.TrimSuffix(name, extension)
	}
	if strings.HasPrefix(name, source.BucketScheme) {
		return name
	}
	if absolute, err := filepath.Abs(name); err == nil {
		return absolute
	}
	return name
}

// groupByContent keeps the order of files.
func groupByContent(files []*inputFile) (groups [][]*inputFile) {
	indexes := map[string]int{}
	for _, file := range files {
		index, exists := indexes[file.digest.content]
		if !exists {
			index, groups = len(groups), append(groups, nil)
			indexes[file.digest.content] = index
		}
		groups[index] = append(groups[index], file)
	}
	return groups
}

// groupByIdentity receives files with equal content, and groups the paths of one file: links, and compressed copies beside it.
func groupByIdentity(files []*inputFile) (groups [][]*inputFile) {
	if len(files) == 1 {
		return [][]*inputFile{files}
	}
	indexesByName := map[string]int{}
	var infos []os.FileInfo
	var infoIndexes []int
	for _, file := range files {
		name := normalizeName(file.Name)
		index, exists := indexesByName[name]
		info, err := os.Stat(file.Name)
		if i := slices.IndexFunc(infos, func(other os.FileInfo) bool { return os.SameFile(info, other) }); i >= 0 {
			index, exists = infoIndexes[i], true
		}
		if !exists {
			index, groups = len(groups), append(groups, nil)
		}
		if err == nil {
			infos, infoIndexes = append(infos, info), append(infoIndexes, index)
		}
		indexesByName[name], groups[index] = index, append(groups[index], file)
	}
	return groups
}
