"""The program `frustum-bag`: from a ROS bag to a drive, and from results back to a bag.

An import has five steps. `files` and `parts` open the recording. `lidar_topics` and `topics` choose
what to read. `survey` reads the times, TF and CameraInfo. `lidars`, `pairing`, `poses`, `further`
and `rig` plan the drive from those, and `drive_files` then reads the bag again and writes each scan
and image as it comes by.
"""
