from meem_nav.sensing.geometry import Pose


def test_a_pose_in_words_has_no_negative_zero():
    assert Pose(-0.001, -1.256, -0.001).in_words() == "x 0.00 m, y -1.26 m, heading 0 degrees"
