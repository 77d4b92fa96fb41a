target_sources(tenfold PRIVATE mlir/emit.cc mlir/function.cc mlir/schema.cc)
