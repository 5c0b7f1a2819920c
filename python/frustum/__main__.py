from _frustum_commands import frustum

frustum()
