#!/usr/bin/env bash
# Turns a virtual environment into a small ROS 2 Jazzy, and writes VENV/ros.sh to enter it.
# Usage: build.sh VENV
set -eo pipefail
here=$(cd "$(dirname "$0")" && pwd)
venv=$(cd "$1" && pwd)
source "$venv/bin/activate"
pip install --quiet --requirement "$here/requirements.txt"

# The wheels name the include folders of the machine that built them.
includes=$(python -c 'import numpy, sysconfig as s; print(s.get_path("include"), numpy.get_include(), sep=";")')
sed -i -E "s|(INTERFACE_INCLUDE_DIRECTORIES) \"/opt/python/[^\"]*\"|\1 \"$includes\"|" \
    "$venv"/share/*/cmake/*generator_pyExport.cmake

export AMENT_PREFIX_PATH=$venv CMAKE_PREFIX_PATH=$venv
colcon --log-level error --log-base "$venv/interfaces/log" build --merge-install \
    --base-paths "$here" \
    --build-base "$venv/interfaces/build" --install-base "$venv/interfaces/install" \
    --cmake-args -DBUILD_TESTING=OFF -DPython3_EXECUTABLE="$venv/bin/python" -Wno-dev

cat > "$venv/ros.sh" <<END
# Source this file in bash for a shell with meem-nav and ROS 2.
source "$venv/bin/activate"
export AMENT_PREFIX_PATH="$venv"
source "$venv/interfaces/install/local_setup.bash"
# The simulator takes cmd_vel as a robot does, so keep both off the network unless asked.
export ROS_AUTOMATIC_DISCOVERY_RANGE=\${ROS_AUTOMATIC_DISCOVERY_RANGE:-LOCALHOST}
END
