//go:build !linux

package vfs

import "errors"

func (osFile) Reserve(int64) error { return errors.ErrUnsupported }
