target_sources(tenfold PRIVATE
  ops/partial/partial.cc
  ops/partial/record.cc
  ops/partial/saved.cc
  ops/partial/states.cc
  ops/partial/subject.cc)
