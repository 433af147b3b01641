package aws

import "github.com/watcherd/watcherd/model"

// Kinds lists what is read of an account.
func Kinds() []model.Kind { return []model.Kind{nodeGroupKind(), updateKind(), endpointKind()} }

func nodeGroupKind() model.Kind {
	return model.Kind{
		Provider: "aws", Type: "AWS::EKS::Nodegroup", Name: "EKS node group", Depth: model.DepthTranslator,
		Permissions: []string{"eks:ListClusters", "eks:ListNodegroups", "eks:DescribeNodegroup"},
	}
}

func updateKind() model.Kind {
	return model.Kind{
		Provider: "aws", Type: "AWS::EKS::Update", Depth: model.DepthEvidence,
		Permissions: []string{"eks:ListUpdates", "eks:DescribeUpdate"},
	}
}

func endpointKind() model.Kind {
	return model.Kind{
		Provider: "aws", Type: "AWS::EC2::VPCEndpoint", Name: "VPC endpoint", Depth: model.DepthTranslator,
		Permissions: []string{"ec2:DescribeVpcEndpoints"},
	}
}
