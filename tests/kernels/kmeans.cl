/* The assignment step of k-means. Features are stored one after another, each for all points. */

__kernel void
nearest_centre(__global const float *features, __constant float *centres, __global int *membership,
               int npoints, int ncentres, int nfeatures)
{
  unsigned int point = get_global_id(0);
  int best = 0, c, f;
  float least = FLT_MAX;

  if (point < npoints) {
    for (c = 0; c < ncentres; c++) {
      float distance = 0;
      for (f = 0; f < nfeatures; f++) {
        float gap = features[f * npoints + point] - centres[c * nfeatures + f];
        distance += gap * gap;
      }
      if (distance < least) {
        least = distance;
        best = c;
      }
    }
    membership[point] = best;
  }
}
