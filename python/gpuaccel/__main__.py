from gpuaccel.cli import main

main(prog_name="gpuaccel")
