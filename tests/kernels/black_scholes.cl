///////////////////////////////////////////////////////////////////////////////
// European options under Black and Scholes
///////////////////////////////////////////////////////////////////////////////

// The normal distribution function, by formula 26.2.17 of Abramowitz and Stegun.
float normal_cdf(float d) {
    const float b[5] = {0.319381530f, -0.356563782f, 1.781477937f, -1.821255978f, 1.330274429f};
    float t = 1.0f / (1.0f + 0.2316419f * fabs(d));
    float tail = 0.3989422804f * exp(-0.5f * d * d) * t * (b[0] + t * (b[1] + t * (b[2] + t * (b[3] + t * b[4]))));
    if (d > 0)
        return 1.0f - tail;
    return tail;
}

void price(float spot, float strike, float years, float rate, float volatility, float *call, float *put) {
    float spread = volatility * sqrt(years);
    float d1 = (log(spot / strike) + (rate + 0.5f * volatility * volatility) * years) / spread;
    float n1 = normal_cdf(d1), n2 = normal_cdf(d1 - spread);
    float discounted = strike * exp(-rate * years);
    *call = spot * n1 - discounted * n2;
    *put = discounted * (1.0f - n2) - spot * (1.0f - n1);
}

// The calls fill the first half of `prices`, and the puts the second.
__kernel void black_scholes(__global const float *spot, __global const float *strike, __global const float *years,
                            __global float *prices, float rate, float volatility) {
    size_t option = get_global_id(0);
    float call, put;
    price(spot[option], strike[option], years[option], rate, volatility, &call, &put);
    prices[option] = call;
    prices[get_global_size(0) + option] = put;
}
