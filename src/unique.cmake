target_sources(tenfold PRIVATE
  core/unique_plan.cc
  cpu/unique/by_hash.cc
  cpu/unique/by_sort.cc
  cpu/unique/by_table.cc
  cpu/unique/choice.cc
  cpu/unique/digest.cc
  cpu/unique/first_seen.cc
  cpu/unique/groups.cc
  cpu/unique/kernels.cc
  cpu/unique/page_cache.cc
  cpu/unique/partition.cc
  cpu/unique/radix.cc
  cpu/unique/sort.cc
  cpu/unique/sorted_groups.cc
  cpu/unique/ties.cc
  cpu/unique/unique.cc
  ops/unique.cc)
