project('tools', 'c', default_options: ['c_std=c17', 'b_lto=true'])
executable('in_c', 'in_c.c', dependencies: dependency('threads'))
