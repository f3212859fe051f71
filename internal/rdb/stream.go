package rdb

func (r *Reader) readStream(byte) { r.in.fail(unsupported("streams")) }

func (w *Writer) stream(*Record) { w.fail(unsupported("streams")) }
