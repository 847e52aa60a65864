package config

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"topicsync/cmd/topicsync/internal/textfile"
	"topicsync/gitsource/manifest/yamltree"
	"topicsync/reconcile"
	"topicsync/reconcile/resource"
)

// decode fills target from a node, guided by the target's type and tag.
func (r *reader) decode(key string, node *yamltree.Node, target reflect.Value, tag reflect.StructTag) {
	switch target.Kind() {
	case reflect.Struct:
		if tag.Get("is") == "switch" && node.Kind == yamltree.Scalar {
			r.decodeSwitch(key, node)
		} else {
			r.decodeStruct(key, node, target)
		}
	case reflect.Map:
		r.decodeMap(key, node, target)
	case reflect.Slice:
		if target.Type().Elem().Kind() == reflect.Struct {
			r.decodeItems(key, node, target)
		} else {
			r.decodeList(key, node, target, tag.Get("is") == "words")
		}
	default:
		text, ok := r.scalar(key, node, tag.Get("is") == "secret")
		if !ok {
			return
		}
		if err := r.set(target, tag, text); err != nil {
			r.refuse(key, ": %v", err)
		}
	}
}

func (r *reader) decodeStruct(key string, node *yamltree.Node, target reflect.Value) {
	fields := keysOf(target.Type())
	for _, entry := range r.entries(key, node) {
		field, known := fields[entry.name]
		switch {
		case known:
			r.lines[child(key, entry.name)] = entry.line
			r.decode(child(key, entry.name), entry.value, target.FieldByIndex(field.Index), field.Tag)
		case key == "" && strings.HasPrefix(entry.name, "x-"):
			// A place for anchors, as in Compose files.
		default:
			r.refuseUnknown(key, entry, target.Type())
		}
	}
}

// decodeSwitch reads true as an empty map, and false as no key at all.
func (r *reader) decodeSwitch(key string, node *yamltree.Node) {
	var on bool
	if r.decode(key, node, reflect.ValueOf(&on).Elem(), ""); !on && !r.refused[key] {
		delete(r.lines, key)
	}
}

// decodeMap fills a map from names to pointers to structs.
func (r *reader) decodeMap(key string, node *yamltree.Node, target reflect.Value) {
	target.Set(reflect.MakeMap(target.Type()))
	for _, entry := range r.entries(key, node) {
		item := reflect.New(target.Type().Elem().Elem())
		r.lines[child(key, entry.name)] = entry.line
		r.setDefaults(item.Elem())
		r.decode(child(key, entry.name), entry.value, item.Elem(), "")
		target.SetMapIndex(reflect.ValueOf(entry.name), item)
	}
}

// decodeItems fills a list of structs. The key of each is its number.
func (r *reader) decodeItems(key string, node *yamltree.Node, target reflect.Value) {
	if node.Kind != yamltree.List && node.Kind != yamltree.Null {
		r.refuse(key, " takes a list. Start each item with a dash")
	}
	for i, item := range node.Items {
		value, at := reflect.New(target.Type().Elem()).Elem(), child(key, strconv.Itoa(i+1))
		r.lines[at] = item.Line
		r.decodeStruct(at, item, value)
		target.Set(reflect.Append(target, value))
	}
}

// decodeList takes a list, or values between commas, so that one variable can hold several.
func (r *reader) decodeList(key string, node *yamltree.Node, target reflect.Value, verbatim bool) {
	items := node.Items
	switch {
	case node.Kind == yamltree.Null:
		return
	case node.Kind == yamltree.Map, verbatim && node.Kind == yamltree.Scalar && strings.Contains(node.Text, " "):
		r.refuse(key, " takes a list. Write it as [a, b]")
		return
	case node.Kind == yamltree.Scalar:
		items = []*yamltree.Node{node}
	}
	var list []string
	for _, item := range items {
		text, _ := r.scalar(key, item, false)
		if verbatim {
			list = append(list, text)
			continue
		}
		for part := range strings.SplitSeq(text, ",") {
			if part = strings.TrimSpace(part); part != "" {
				list = append(list, part)
			}
		}
	}
	target.Set(reflect.ValueOf(list))
}

func (r *reader) scalar(key string, node *yamltree.Node, secret bool) (string, bool) {
	switch {
	case node.Kind == yamltree.Map, node.Kind == yamltree.List:
		r.refuse(key, " takes one value, not a list or a map. Put quotes around it if it has brackets or a colon")
		return "", false
	case node.Kind == yamltree.Null:
		r.refuse(key, " has no value. Give it one, or remove the line")
		return "", false
	case node.Tagged:
		r.refuse(key, " starts with !, which YAML reads as a tag. Put quotes around the value")
		return "", false
	}
	text, err := expand(node.Text, secret)
	switch {
	case err != nil && r.offline && !strings.HasSuffix(key, ".path"):
		r.refused[key] = true
	case err != nil:
		r.refuse(key, " %v", err)
	}
	return text, err == nil
}

func (r *reader) setDefaults(target reflect.Value) {
	for _, field := range keysOf(target.Type()) {
		value := target.FieldByIndex(field.Index)
		if value.Kind() == reflect.Struct {
			r.setDefaults(value)
		} else if text, has := field.Tag.Lookup("default"); has {
			if err := r.set(value, field.Tag, text); err != nil {
				panic(fmt.Sprintf("the default of %s: %v", field.Name, err))
			}
		}
	}
}

// set parses as definitions do, so that a number, size or truth value is spelt alike in both.
func (r *reader) set(target reflect.Value, tag reflect.StructTag, text string) error {
	switch target.Interface().(type) {
	case time.Duration:
		duration, err := reconcile.ParseDuration(text)
		target.SetInt(int64(duration))
		return err
	case Bytes:
		return setWhole(target, resource.Field{Type: resource.Size, Range: &resource.Range{Min: 1, Max: 1<<63 - 1}}, text)
	case int:
		return setWhole(target, resource.Field{Type: resource.Integer, Range: &resource.Range{Max: 1<<31 - 1}}, text)
	case bool:
		word, err := (&resource.Field{Type: resource.Bool}).Parse(text)
		target.SetBool(word == "true")
		return err
	}
	text, err := r.parseText(tag, text)
	target.SetString(text)
	return err
}

func setWhole(target reflect.Value, field resource.Field, text string) error {
	digits, err := field.Parse(text)
	if err != nil {
		return err
	}
	n, err := strconv.ParseInt(digits, 10, 64)
	target.SetInt(n)
	return err
}

func (r *reader) parseText(tag reflect.StructTag, text string) (string, error) {
	if choices, has := tag.Lookup("enum"); has {
		return (&resource.Field{Type: resource.Enum, Choices: strings.Split(choices, ",")}).Parse(text)
	}
	if tag.Get("is") == "secret" {
		text = trimNewline(text)
		r.secrets.Add(text)
		return text, nil
	}
	text = strings.TrimSpace(text)
	if text == "" || !slices.Contains([]string{"file", "folder"}, tag.Get("is")) {
		return text, nil
	}
	file := r.absolute(text)
	if tag.Get("is") == "file" && !r.offline {
		// The value is not shown, since people put the secret itself under its File key.
		if info, err := os.Stat(file); err != nil {
			return "", fmt.Errorf("cannot find that file: %w. A relative path starts at %s", textfile.WithoutPath(err), r.folder)
		} else if info.IsDir() {
			return "", fmt.Errorf("%s is a folder. Name a file", file)
		}
	}
	return file, nil
}

// absolute resolves a local path against the configuration's folder, or ~ against the home folder.
func (r *reader) absolute(path string) string {
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(r.folder, path)
}

func keysOf(t reflect.Type) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for _, field := range reflect.VisibleFields(t) {
		if name := field.Tag.Get("yaml"); name != "" {
			fields[name] = field
		}
	}
	return fields
}
