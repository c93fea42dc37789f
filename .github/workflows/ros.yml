name: ROS

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy]
    container:
      image: ros:${{ matrix.distro }}-ros-base
      # Fast DDS maps shared memory for each node, and Docker's default is 64 MB.
      options: --shm-size=2g
    defaults:
      run:
        shell: bash
    env:
      PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
    steps:
      - uses: actions/checkout@v4
      - name: Install the system's packages
        run: |
          apt-get update
          apt-get install --yes --no-install-recommends python3-venv \
            libegl1 libegl-mesa0 libgl1-mesa-dri libopengl0
          rosdep update --rosdistro "$ROS_DISTRO"
          rosdep install --yes --from-paths . --ignore-src
      - name: Lint and test
        run: |
          # shellcheck source=/dev/null
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          make test
      - name: Build with colcon, and read a launch file
        run: |
          # shellcheck source=/dev/null
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          source .venv/bin/activate
          python -m colcon build
          source install/setup.bash
          ros2 launch meem_nav husky.launch.py --show-args
          ros2 run meem_nav meem-nav demo
