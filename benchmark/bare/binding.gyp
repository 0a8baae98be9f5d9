{
  'targets': [{
    'target_name': 'bare',
    'sources': ['bare.cc', '../../src/engine/snapshot.cc', '../../src/core/os/symbols.c'],
    'include_dirs': ['../../src', '<(node_root_dir)/include'],
    'defines': ['_GNU_SOURCE'],
  }],
}
