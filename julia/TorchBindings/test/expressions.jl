# What the differential test tries. In each line `a` and `b` are arrays or tensors, `x` is a
# number, `d` a dimension or several, `k` a small integer, and `i`, `j` and `l` are indexes.

const UNARY = split(
    "abs abs2 acos acosh asin asinh atan atanh ceil cos cosh exp exp2 expm1 floor isfinite isinf " *
        "isnan log log10 log1p log2 round sign signbit sin sinh sqrt tan tanh trunc angle " *
        "inv (-) (+) (!) (~) identity float complex zero one iszero cbrt Float32 Float16 " *
        "conj real imag Float64 Int8 UInt8 Int64 Bool ComplexF32",
)
const BINARY = split(
    "+ - * / \\ ^ max min mod rem div fld atan hypot == != < <= > >= & | xor copysign",
)

const EXPRESSIONS = [
    ["$f.(a)" for f in UNARY]
    ["($f).($operands)" for f in BINARY for operands in ("a, b", "a, x", "x, a")]
    ["$f(a)" for f in split("sum prod maximum minimum extrema mean var std median any all count")]
    ["$f(a; dims=d)" for f in split("sum prod maximum minimum mean var std median any all count")]
    ["$f(a; dims=d)" for f in split("cumsum cumprod diff sort reverse dropdims argmax findmin")]
    ["$f(a)" for f in split("vec copy collect Matrix Vector zero one float real imag conj complex")]
    ["$f(a)" for f in split("size length ndims axes isempty sizeof keys eachindex first last only")]
    ["$f(a)" for f in split("transpose adjoint permutedims reverse rotl90 cumsum diff sort unique")]
    ["$f(a)" for f in split("sortperm issorted argmax argmin findmax findall findfirst allunique")]
    [
        "$f(a)"
        for f in split("norm normalize tr det inv exp svdvals diag diagm triu tril issymmetric")
    ]
    ["$f(a)" for f in split("iszero isone isreal Tuple Set cov - +")]
    [
        "($f)(a, b)"
        for f in split("+ - * / \\ == != isequal isless ≈ vcat hcat dot kron cross union")
    ]
    split(
        """
        a .+ b .* x .- a
        x .+ k .+ a .+ b
        @. tanh(a)^2 + abs(b) / 2
        a .^ 2, a .^ 3, a .^ 0
        a .^ -1
        a .^ k
        (a .> 0) .+ (a .> 2)
        (a .> 1) .* b
        ifelse.(a .> 1, a, a .+ a)
        clamp.(a, 0, 1)
        clamp.(a, b, x)
        muladd.(a, b, x)
        round.(Int, a)
        floor.(UInt8, a)
        a .+ (1, 2, 3)
        a .+ (1:3)
        a .* Ref(x)
        (y -> y * y).(a) .+ b
        seed!(1); a .+ rand.(Int8)
        seed!(1); a .* (rand.() .> 0.5) .+ rand.(Bool)
        seed!(1); a .= rand.(Bool)
        map(abs, a)
        map(+, a, a)
        x * a, a * x
        a / x
        a' * a, a * a'
        a' * a * k
        (2a' + a') * a
        transpose(a) * vec(b)
        a''
        float(a')[:, :] * a, (zero(a') .+ 1) * a, real(a') * a
        a^2
        a^k
        a + I, 2I - a
        norm(a, 1), norm(a, Inf), norm(a, 0), norm(a, 3)
        mul!(similar(a * a'), a, a')
        Symmetric(a) .+ 0, Symmetric(a, :L)[:, :]
        UpperTriangular(a) .+ 0, LowerTriangular(a)[end, :]
        s = Symmetric(a); a[1, end] = 1; s[end, 1], s[:, 1]
        Diagonal(a) .+ 0, Diagonal(vec(a))[2, 1]
        Diagonal(a[:, 1]) * a .+ 0, a * Diagonal(a[1, :]) .+ 0
        a == copy(a), isequal(a, copy(a)), a ≈ copy(a)
        hash(a) == hash(copy(a))
        sum(a) == sum(collect(a)), sum(a) < x
        a / sum(a)
        sum(abs2, a), maximum(abs, a), mean(abs, a)
        sum(a; init=x)
        reduce(+, a), reduce(max, a)
        mapreduce(abs, +, a)
        foldl(-, a)
        accumulate(+, a; dims=d)
        any(>(1), a), all(isfinite, a), count(iszero, a)
        var(a; corrected=false)
        quantile(a, 0.3)
        cov(a, a[:, 1]), cov(a[:, end], a)
        sort(a; rev=true)
        sort(a; by=abs)
        sort(a; dims=d, by=abs, rev=true)
        sort!(a)
        reverse!(a)
        partialsort(a, 1:2)
        searchsortedfirst(sort(a), x)
        findall(>(1), a), findlast(iszero, a)
        filter(>(1), a)
        x in a
        [y for y in a]
        [y * z for (y, z) in zip(a, a)]
        collect(enumerate(a))
        collect(pairs(a))
        collect(Iterators.product(a, 1:2))
        collect(Iterators.take(a, 2))
        first(a, 2), last(a, 2)
        [sum(c) for c in eachcol(a)]
        first(eachrow(a))
        first(eachslice(a; dims=d))
        selectdim(a, d, 1)
        reshape(a, :)
        reshape(a, 2, :)
        reshape(a, reverse(size(a)))
        reshape(a, 1, size(a)...)
        reshape(reshape(a, :, 3)', :)
        view(reshape(a, :, 2), :, 2)
        r = vec(a); r[1] = x; a[end] = x; r
        r = vec(a); r[2:end] .= x; r .+= r
        permutedims(a, (3, 1, 2))
        permutedims(a, (2, 1))
        repeat(a, 2)
        repeat(a; inner=(1, 2))
        circshift(a, k)
        diag(a, k), triu(a, k)
        [a; a], [a a]
        [a b; b a]
        [x; a]
        [1; 2; 3; a]
        cat(a, b; dims=d)
        reduce(hcat, [a]), reduce(vcat, [a, a])
        size(similar(a, 2, 3)), eltype(similar(a, Int8)), eltype(similar(a))
        fill!(a, x)
        copyto!(a, b)
        copy!(a, a .* 0)
        Array{Float64}(a)
        a[]
        a[l]
        a[i, j]
        a[i, j, 1]
        a[i, j, k]
        a[end]
        a[a .> 1]
        a[CartesianIndices(a)]
        view(a, l)
        view(a, i, j)
        view(a, i, j, :)
        @views a[i, j]
        a[k] = x
        a[k, 1] = x
        a[l] = a[l] .* 0
        a[l] = reverse(a[l])
        a[i, j] = reverse(a[i, j])
        a[i, j] = vec(b)
        a[i, j] .= x; a
        a[l] .= reverse(a[l]); a
        a[:, 2:3] = view(a, :, 1:2)
        a[2:end] .= view(a, 1:length(a)-1); a
        a .= a'
        a .= b
        a .= x
        a .+= b
        a ./= 2
        a .*= a
        """,
        '\n';
        keepempty = false,
    )
    VERSION < v"1.9" ? String[] : ["stack([a, a]), stack([a, a]; dims=1)", "hvncat(3, a, a)"]
]
