package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxInput is the most bytes that one argument may hold, be it a file, a folder or a stream.
const maxInput = 200 << 20

var errTooLarge = fmt.Errorf("the input is larger than the limit of %d MiB", maxInput>>20)

// Load reads a file, the .yaml, .yml and .json files under a folder, or Stdin for "-".
// An empty file is passed over, unless all are empty.
func (r Reader) Load(name string) (objects []Object, err error) {
	if name == "-" {
		name = "stdin"
		objects, err = r.read(name, r.Stdin)
	} else {
		objects, err = r.readFiles(name)
	}
	if err == nil && len(objects) == 0 && r.NeedsObjects {
		return nil, fmt.Errorf("%s: the list holds no objects; check the namespace that kubectl was given", name)
	}
	return objects, err
}

func (r Reader) readFiles(name string) ([]Object, error) {
	files, err := list(name)
	if err != nil {
		return nil, err
	}
	var all []Object
	empty := 0
	for _, name := range files {
		objects, err := r.readFile(name)
		if errors.Is(err, ErrEmpty) && empty+1 < len(files) {
			empty++
		} else if err != nil {
			return nil, err
		}
		all = append(all, objects...)
	}
	return all, nil
}

// list finds the files to read, and refuses too much before any is read.
func list(root string) (files []string, err error) {
	info, err := os.Stat(root)
	if err != nil {
		return nil, err
	}
	files, size := []string{root}, info.Size()
	if info.IsDir() {
		files, size, err = walk(root)
	}
	if err != nil {
		return nil, err
	}
	if size > maxInput {
		return nil, fmt.Errorf("%s: %w", root, errTooLarge)
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s: the folder has no .yaml, .yml or .json files", root)
	}
	return files, nil
}

// HasExtension reports whether a file is named like one that holds objects.
func HasExtension(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name)))
}

func walk(root string) (files []string, size int64, err error) {
	err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("%s: %w", root, err)
		}
		hidden := name != "." && strings.HasPrefix(entry.Name(), ".")
		if hidden && entry.IsDir() {
			return fs.SkipDir
		}
		if hidden || entry.IsDir() || !HasExtension(name) {
			return nil
		}
		name = filepath.Join(root, name)
		info, err := os.Stat(name) // follows a link
		if err == nil && info.Mode().IsRegular() {
			files, size = append(files, name), size+info.Size()
		}
		return err
	})
	return files, size, err
}

func (r Reader) readFile(name string) ([]Object, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	return r.read(name, file)
}

// read collects chunks, so that an endless stream costs no more memory than the limit.
func (r Reader) read(name string, input io.Reader) ([]Object, error) {
	var chunks [][]byte
	for total := 0; ; {
		chunk := make([]byte, min(max(total, 16<<10), 4<<20))
		n, err := io.ReadFull(input, chunk)
		chunks, total = append(chunks, chunk[:n]), total+n
		switch {
		case total > maxInput:
			return nil, fmt.Errorf("%s: %w", name, errTooLarge)
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			return r.Parse(name, bytes.Join(chunks, nil))
		case err != nil:
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
}
