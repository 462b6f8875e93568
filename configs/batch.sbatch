#!/bin/sh
# One batch on several nodes:  sbatch configs/batch.sbatch JOB.yaml
# Each task of the array takes its share of the items. After a cancellation or a time limit, submit it again.
#SBATCH --job-name=maxent
#SBATCH --array=0-3
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=8
#SBATCH --mem=16G
#SBATCH --time=04:00:00
#SBATCH --output=maxent-%A_%a.log

# With exec, Slurm's SIGTERM and maxent's exit status pass straight between the two.
exec "${MAXENT:-maxent}" batch "$@"
